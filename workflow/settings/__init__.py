"""The typed settings of config.yaml, and the catalogue of built-in corpora."""
