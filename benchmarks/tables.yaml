# Each table: the recipes and data sets that `run.py` runs, and what the papers print for them, in percent.
bundled:
  recipes: [bundled]
  made_by: bundled.py
  datasets: [acos-restaurant, acos-laptop, memd-hotel, asqp-phone, memd-clothing, memd-books]
  columns: [precision, recall, f1, no_domain_f1, torch_f1]
  published: {}

complaints:
  made_by: bundled.py
  header: [Texts, Complaining ones with a negative tuple (%), Others with one (%)]
  rows:
    - [FABSA test reviews, fabsa, complaints_found, others_flagged]
    - [Feedback validation sentences, feedback, complaints_found, others_flagged]

behaviour:
  made_by: bundled.py
  header: [Without `domain=`, Percent]
  rows:
    - ["F1 of aspect and sentiment, feedback validation", feedback, f1]
    - ["The same, DMASTE beauty test", dmaste-beauty, f1]
    - [Opinion-free sentences that get a tuple, acos-restaurant, opinion_free_with_tuple]
    - [FABSA tuples that get the category of a listed domain, fabsa, with_category]
    - [Beauty tuples that get one, dmaste-beauty, with_category]

names:
  made_by: bundled.py
  header: [Categories, Names alone, With 2 to 4 phrases each]
  rows:
    - ["FABSA test, 12 names", fabsa, f1, f1_with_phrases]
    - ["FSQP test, 20 names", fsqp, f1, f1_with_phrases]

learning-curve:
  made_by: learning_curve.py
  sizes: [50, 200, 1000]
  starts: [bundled, sentence-transformers/all-MiniLM-L6-v2]

iacos:
  recipes: [iacos-base]
  datasets: [acos-restaurant, acos-laptop]
  columns: [precision, recall, f1, ea_eo, ia_eo, ea_io, ia_io]
  published:
    acos-restaurant: {precision: 57.24, recall: 53.21, f1: 55.15, ea_eo: 61.66, ia_eo: 47.78, ea_io: 24.91, ia_io: 43.45}
    acos-laptop: {precision: 49.59, recall: 34.65, f1: 40.80, ea_eo: 42.01, ia_eo: 58.08, ea_io: 23.94, ia_io: 41.24}

iacos-ablations:
  recipes:
    - iacos-minilm
    - iacos-minilm-random-negatives
    - iacos-minilm-no-negatives
    - iacos-minilm-no-implicit-tokens
    - iacos-minilm-no-attention
    - iacos-minilm-no-multi-task
    - iacos-minilm-interaction
  datasets: [acos-restaurant]
  columns: [f1, ea_eo, ia_eo, ea_io, ia_io]
  published:
    iacos-minilm acos-restaurant: {f1: 55.15, ea_eo: 61.66, ia_eo: 47.78, ea_io: 24.91, ia_io: 43.45}
    iacos-minilm-random-negatives acos-restaurant: {ea_eo: 55.54, ia_eo: 45.08, ea_io: 24.64, ia_io: 27.15}
    iacos-minilm-no-negatives acos-restaurant: {ea_eo: 43.60, ia_eo: 17.51, ea_io: 13.85, ia_io: 19.31}

agf:
  recipes: [agf-t-bf]
  datasets: [asmote-14res, asmote-14lap, asmote-15res, asmote-16res]
  columns: [precision, recall, f1, ate_f1, towe_f1, atsa_accuracy]
  # AGF-t takes its opinions from AGF-p's tagger and its sentiment from AGF, so those rows' figures apply.
  published:
    asmote-14res: {precision: 63.5, recall: 64.6, f1: 64.0, towe_f1: 79.6, atsa_accuracy: 83.8}
    asmote-14lap: {precision: 46.7, recall: 49.3, f1: 48.0, towe_f1: 73.8, atsa_accuracy: 77.0}
    asmote-15res: {precision: 56.8, recall: 54.6, f1: 55.7, towe_f1: 77.1, atsa_accuracy: 81.5}
    asmote-16res: {precision: 57.7, recall: 69.5, f1: 63.0, towe_f1: 81.2, atsa_accuracy: 91.2}

agf-ablations:
  recipes: [agf-p, agf, agf-s, agf-t]
  datasets: [asmote-15res, asmote-14lap]
  columns: [f1, atsa_accuracy, towe_f1, ate_f1]
  published:
    agf-p asmote-15res: {f1: 48.0, atsa_accuracy: 73.9, towe_f1: 69.9}
    agf asmote-15res: {f1: 48.8, atsa_accuracy: 76.7, towe_f1: 69.8}
    agf-s asmote-15res: {f1: 50.0, atsa_accuracy: 75.7, towe_f1: 71.1}
    agf-t asmote-15res: {f1: 50.0}
    agf-p asmote-14lap: {f1: 39.7, atsa_accuracy: 69.8, towe_f1: 68.0}
    agf asmote-14lap: {f1: 38.4, atsa_accuracy: 72.0, towe_f1: 66.2}
    agf-s asmote-14lap: {f1: 38.9, atsa_accuracy: 68.9, towe_f1: 67.2}
    agf-t asmote-14lap: {f1: 39.8}

best: &best
  recipes: [best]
  datasets: [acos-restaurant, acos-laptop, asmote-14res, asmote-14lap, asmote-15res, asmote-16res, aste-14res, aste-14lap]
  scoring: [--precision, bfloat16]
  columns: [precision, recall, f1, string_f1]
  # The best that we could read: ITSCL and a self-trained T5 by strings, the AGF paper, and BDTF on DeBERTa-v3-base.
  published:
    acos-restaurant: {string_f1: 64.86}
    acos-laptop: {string_f1: 46.17}
    asmote-14res: {f1: 64.0}
    asmote-14lap: {f1: 48.6}
    asmote-15res: {f1: 55.9}
    asmote-16res: {f1: 63.0}
    aste-14res: {f1: 75.48}
    aste-14lap: {f1: 66.71}

best-extra-data:
  <<: *best
  extra_data: true  # starts from the general model
  epochs: 6
