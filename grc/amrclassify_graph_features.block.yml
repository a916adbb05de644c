id: amrclassify_graph_features
label: Graph Features
category: '[AMR Classify]'
flags: [python]

parameters:
-   id: kind
    label: Graph
    dtype: enum
    default: temporal
    options: [temporal, knn]
    option_labels: [Temporal (AHFN), Nearest neighbours]
-   id: k
    label: K
    dtype: int
    default: '7'
-   id: every
    label: One Window In
    dtype: int
    default: '1'
-   id: uniform
    label: Vectors
    dtype: enum
    default: 'False'
    options: ['False', 'True']
    option_labels: [Nested, Uniform (faster)]
    hide: part

inputs:
-   domain: stream
    dtype: complex

outputs:
-   domain: message
    id: graph

asserts:
- ${ 1 <= k <= 127 }
- ${ every >= 1 }

templates:
    imports: from gnuradio import amrclassify
    make: amrclassify.graph_features(kind='${kind}', k=${k}, every=${every}, uniform=${uniform})

documentation: |-
    The graph of each 128-sample window, for a graph network of your own.

    Input:
        Complex samples, at any gain.

    Output:
        graph: a dict of offset (the window's first sample), x (128 by 2: I and Q at unit power), edge_index (2 by edges, source first) and edge_attr (edges by 1). After pmt.to_python, torch.tensor turns each into what torch-geometric takes.

    Parameters:
        Graph: Temporal joins samples that are within K of each other in time. Nearest neighbours joins each sample to the K nearest in the I/Q plane.
        One Window In: take only every Nth window. Behind a radio, raise it until the flowgraph keeps up: GNU Radio's message queues have no limit.
        Vectors: Uniform vectors are far quicker to make and to read, but flat: x holds I and Q in turn, and edge_attr has one number for each edge.

file_format: 1
