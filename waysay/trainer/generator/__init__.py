"""Made-up commands to train on: templates, composed into drafts, and filled with phrases from real maps."""
