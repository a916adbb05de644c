# The paper's protocol at 5 dB with no offsets: 7,200 signals to train, 1,800 to validate and 1,000 to test.
description: The cumulant paper's method; it expects one sample per symbol, with known timing
architecture: cumulant
head: cumulant
corpus: cumulant-paper
per_key: 1000
validation_share: 0.18
test_share: 0.1
bag_windows: 32
encoded_windows: 32
batch_windows: 2048
epochs: 12
plateau_patience: 2
learning_rate: 0.001
beta2: 0.999
weight_decay: 0
