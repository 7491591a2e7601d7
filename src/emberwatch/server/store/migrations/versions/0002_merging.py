"""An incident can be merged into another."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.add_column("incidents", sa.Column("merged_into", sa.Integer(), nullable=True))
