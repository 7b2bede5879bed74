# The model that ships in the package, trained on acos-restaurant and acos-laptop together.
extends: iacos-small
config:
  piece_dropout: 0.07
adversarial_distance: 1.0
training:
  learning_rate: 2e-4
  num_train_epochs: 15
stored_dtype: float16
