# The default: the interaction head on a small encoder. Minutes on a CPU.
encoder: sentence-transformers/all-MiniLM-L6-v2
config:
  pair_head: interaction
  multi_task: false
head_learning_rate: 1e-3
training:
  learning_rate: 1.5e-4
  num_train_epochs: 20
