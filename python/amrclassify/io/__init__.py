"""Files. `recording` holds every reader, and `playback` feeds a pipeline from one.

The other modules write annotations, pictures and logs, except `metadata` and `sigmf_files`, which both sides share.
"""
