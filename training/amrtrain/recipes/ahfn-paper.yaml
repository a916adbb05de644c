# The paper names no plateau patience, factor or weight decay: the first is KGNN's, and AdamW keeps torch's defaults.
description: AHFN at full size, by its paper's protocol on RML2016.10a.
architecture: ahfn
corpus: rml2016a
per_key: 1000

epochs: 120
batch_windows: 128
learning_rate: 0.001
lowest_learning_rate: 0.000001
plateau_patience: 10
beta2: 0.999
weight_decay: 0.01
