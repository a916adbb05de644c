# The paper's joint hypotheses: one label for each modulation and offset. `--set corpus=` picks another pair or offset.
description: Names the modulation of a pair and its offset; it expects one sample per symbol, with known timing
architecture: cumulant
head: cumulant
corpus: joint-qam8-apsk16-frequency
per_key: 800
validation_share: 0.18
test_share: 0.1
bag_windows: 32
encoded_windows: 32
batch_windows: 2048
epochs: 30
plateau_patience: 2
learning_rate: 0.008
beta2: 0.999
weight_decay: 0
