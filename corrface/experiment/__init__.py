"""From a config to result files: schema, plan, tasks, cache and executors."""
