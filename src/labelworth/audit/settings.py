"""The `audit` section of `params.yaml`."""

from labelworth.settings import Section


class AuditSettings(Section):
    enabled: bool = True
