# The paper's literal settings. Not run for this project: it needs a GPU.
# The paper says "BERT"; its code uses the large one.
encoder: google-bert/bert-large-uncased
config:
  pair_head: paper
  multi_task: true
  gold_span_negatives: false
  rescale_label_losses: false
head_learning_rate: 1e-5
training:
  learning_rate: 1e-5
  lr_scheduler_type: constant
  warmup_steps: 0
  max_grad_norm: 0
  per_device_train_batch_size: 32
  num_train_epochs: 400
  bf16: false
