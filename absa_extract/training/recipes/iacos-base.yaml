# The paper's head, losses and negatives on BERT-base, with a schedule that fits a CPU.
encoder: google-bert/bert-base-uncased
config:
  pair_head: paper
  multi_task: true
  gold_span_negatives: false
head_learning_rate: 1e-3
training:
  learning_rate: 7e-5
  num_train_epochs: 20
