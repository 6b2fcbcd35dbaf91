from corrface.cli import main

main()
