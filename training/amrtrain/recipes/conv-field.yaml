# First: amrtrain generate field --per-key 3600 --seed 1 -o runs/field.npz
description: Real signals; compact convolutional network, the fastest
architecture: conv
inputs: field
head: open-set
corpus: field
data_file: runs/field.npz
validation_per_key: 80
calibrate: true
augment: true
bag_windows: 32
encoded_windows: 8
batch_windows: 768
seed: 1
steps: 24000
optimiser: muon
learning_rate: 0.003
bfloat16: true
