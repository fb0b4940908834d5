"""Front ends, feature spaces, and speech as shards of frames on disk."""
