# For RL Zoo:
#
#   python -m rl_zoo3.train --algo ppo --env TaxEconomy-v0 --gym-packages econ_env \
#       --conf-file examples/rl_zoo.yml
#
# The schedule is the callback's, so Zoo's evaluation env has none and stays fully open.
TaxEconomy-v0:
  policy: MlpPolicy
  n_envs: 16
  n_timesteps: 200000
  n_steps: 20
  batch_size: 160
  n_epochs: 4
  gamma: 0
  learning_rate: 0.001
  callback:
    - baselines.CurriculumCallback:
        schedule: [0.02, 4]
        clock: progress
