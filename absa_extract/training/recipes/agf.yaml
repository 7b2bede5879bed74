# AGF on BiLSTMs, with the paper's settings. Needs --vectors.
architecture: agf
config:
  variant: agf
head_learning_rate: 1e-3
patience: 10
training:
  num_train_epochs: 100
  per_device_train_batch_size: 32
  lr_scheduler_type: constant
  warmup_steps: 0
  weight_decay: 1e-5
  max_grad_norm: 5
