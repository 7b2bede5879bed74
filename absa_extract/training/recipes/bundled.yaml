# The settings of the model that ships in the package. `python -m model_building` gives it its teachers' labels.
encoder: sentence-transformers/all-MiniLM-L6-v2
config:
  pair_head: vector
  multi_task: false
  pair_size: 192  # With more, the folder passes 50 MB.
  dropout: 0.05
  piece_dropout: 0.03
  domain_dropout: 0.25
freeze_embeddings: true
encoder_dropout: false
head_learning_rate: 1e-3
training:
  learning_rate: 2e-4
  per_device_train_batch_size: 48
  num_train_epochs: 2
  warmup_steps: 100
  load_best_model_at_end: false
stored_dtype: float16
