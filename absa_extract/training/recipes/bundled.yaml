# The model that ships in the package. benchmarks/bundled.py gives it its teachers' labels.
encoder: sentence-transformers/all-MiniLM-L6-v2
config:
  pair_head: interaction
  multi_task: false
  pair_size: 256  # with more, the folder passes 50 MB
  dropout: 0.05
  piece_dropout: 0.03
encoder_dropout: false
calibrate: true
training:
  learning_rate: 3e-4
  per_device_train_batch_size: 48
  num_train_epochs: 5
  warmup_steps: 0.04
  load_best_model_at_end: false
stored_dtype: float16
