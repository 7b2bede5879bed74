# iacos-base on a small encoder: the reference point of the ablations.
extends: iacos-base
encoder: sentence-transformers/all-MiniLM-L6-v2
training:
  learning_rate: 1.5e-4
  num_train_epochs: 15
