# The model that ships in the package, trained on acos-restaurant and acos-laptop together.
extends: iacos-small
balance_domains: true  # Laptop has twice the sentences
config:
  multi_task: true
  attention: false  # the auxiliary heads' attention would take the model past 50 MB
  piece_dropout: 0.05
adversarial_distance: 1.0
training:
  learning_rate: 2.5e-4
  num_train_epochs: 13
  load_best_model_at_end: false  # dev is too small to tell the last epochs apart; it still tunes the threshold
stored_dtype: float16
