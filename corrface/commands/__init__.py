"""What each command does and prints, imported only when it is called so that --help is instant."""
