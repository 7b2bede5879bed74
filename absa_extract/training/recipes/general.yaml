# One model of many corpora, from which the `best` runs with extra data start.
extends: best
head_learning_rate: 1e-3
training:
  learning_rate: 6e-5
  per_device_train_batch_size: 32
  num_train_epochs: 2
  warmup_steps: 0.05
  save_strategy: steps
  save_steps: 300
