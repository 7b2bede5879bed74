# The default for your own labels: the bundled model, on a schedule that follows their number.
encoder: bundled
config:
  pair_head: interaction
  multi_task: false
  piece_dropout: 0.05
fit_schedule: true
calibrate: true
