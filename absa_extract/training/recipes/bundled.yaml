# The model that ships in the package. benchmarks/bundled.py gives it its teachers' labels.
encoder: sentence-transformers/all-MiniLM-L6-v2
config:
  pair_head: interaction
  multi_task: false
  pair_size: 256  # with more, the folder passes 50 MB
  dropout: 0.05
  piece_dropout: 0.03
  # These only steer decoding, and were chosen on dev.
  domain_priors: {laptop: 3.5, restaurant: 2, books: 1.5, phone: 1.5, other: -1.5}
  sentence_priors: {other: 1.5}
  aspect_boosts: {other: 1.5, clothing: 1}
  implicit_opinion_bias: -1
  category_floor: 0.55
encoder_dropout: false
calibrate: true
training:
  learning_rate: 3e-4
  per_device_train_batch_size: 48
  num_train_epochs: 5
  warmup_steps: 0.04
  load_best_model_at_end: false
stored_dtype: float16
