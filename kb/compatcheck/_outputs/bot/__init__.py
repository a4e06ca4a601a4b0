"""The GitHub bot: at most one comment on an issue, and only when it has a finding."""
