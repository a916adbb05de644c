id: amrclassify_cumulant_features
label: Cumulant Features
category: '[AMR Classify]'
flags: [python]

parameters:
-   id: order
    label: Highest Order
    dtype: int
    default: '9'
-   id: windows
    label: Windows per Vector
    dtype: int
    default: '32'

inputs:
-   domain: stream
    dtype: complex

outputs:
-   domain: stream
    dtype: complex
    vlen: ${ (order + 2) ** 2 // 4 - 2 }

asserts:
- ${ 2 <= order <= 16 }
- ${ 1 <= windows <= 8192 }

templates:
    imports: from gnuradio import amrclassify
    make: amrclassify.cumulant_features(order=${order}, windows=${windows})

documentation: |-
    Complex cumulants, for a classifier of your own. To compare them with textbook values, give it one sample per symbol with the carrier removed.

    Input:
        Complex samples, at any gain.

    Output:
        One vector for each group of windows, which is first brought to zero mean and unit power. Its entries are (order, conjugates) = (2,0), (2,1), (3,0), (3,1), (4,0), (4,1), (4,2), (5,0) and so on: 28 at order 9. A group that is constant, or holds NaN or infinity, gives zeros.

    Parameters:
        Highest Order: from 2 to 16.
        Windows per Vector: a window is 128 samples.

file_format: 1
