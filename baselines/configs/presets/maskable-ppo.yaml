# The same as `ppo`, but it samples only the rates that are open.
preset: ppo
algo: maskable-ppo
