# The paper names no split, optimiser or learning rate, so these are AHFN's.
description: KGNN by its paper's protocol on RML2016.10b.
architecture: kgnn
corpus: rml2016b
per_key: 6000

epochs: 100
batch_windows: 128
learning_rate: 0.001
lowest_learning_rate: 0.000001
plateau_patience: 10
stop_patience: 20
beta2: 0.999
weight_decay: 0.01
