# For `corrface run CONFIG --cluster FILE`. Copy this file and fill in what your cluster needs.
partition:          # empty for the cluster's default
account:
time: "1:00:00"     # of one task, as sbatch --time reads it
memory: 6G          # of one task
cpus: 2             # of one task
at_once: 32         # tasks that may run at the same time
setup:              # shell lines that run before each task
  # - module load python
