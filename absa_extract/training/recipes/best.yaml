# The most accurate recipe. It does better still from the general model than from the plain encoder.
encoder: FacebookAI/roberta-base
config:
  pair_head: interaction
  multi_task: false
freeze_embeddings: true
head_learning_rate: 5e-4
training:
  learning_rate: 4e-5
  num_train_epochs: 12
  eval_strategy: "no"
  load_best_model_at_end: false  # dev is too small to tell the last epochs apart; it still tunes the threshold
