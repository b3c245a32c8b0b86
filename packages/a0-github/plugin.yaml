name: a0_github
title: GitHub
description: Pull requests, issues, reviews, search, releases and a repository watch, through the gh CLI and a token kept in Secrets.
version: 0.1.0
settings_sections:
  - external
per_project_config: false
per_agent_config: false
always_enabled: false
