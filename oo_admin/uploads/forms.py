from typing import Any

from django import forms

from oo_admin.errors import InvalidInput
from oo_admin.tables.options import DATE_ORDERS, DECIMAL_MARKS, MAX_MEGABYTES, ReadOptions

_AS_SHOWN = {"": "As the file shows"}


class TableField(forms.FileField):
    """Checks the size and the first rows. The rest is checked when the table is read."""

    def __init__(self, **options: Any) -> None:
        formats = f"CSV, TSV, xlsx, JSON Lines or Parquet, gzipped or not. Up to {MAX_MEGABYTES} MB unpacked."
        super().__init__(**{"help_text": formats, **options})

    def to_python(self, data: Any) -> Any:
        from oo_admin.tables.reader import preview_table

        upload = super().to_python(data)
        if upload is not None:
            assert upload.file is not None
            try:
                preview_table(upload.file)
            except InvalidInput as error:
                raise forms.ValidationError(str(error)) from error
            upload.seek(0)
        return upload


class ReadOptionsForm(forms.Form):
    decimal = forms.ChoiceField(
        label="Decimal mark",
        choices=list((_AS_SHOWN | DECIMAL_MARKS).items()),
        required=False,
        help_text="Needed only if the file leaves a number such as 1.234 open.",
    )
    date_order = forms.ChoiceField(
        choices=list((_AS_SHOWN | DATE_ORDERS).items()),
        required=False,
        help_text="Needed only if the file leaves a date such as 01/02/2024 open.",
    )

    def read_options(self) -> ReadOptions:
        return ReadOptions(
            self.cleaned_data.get("decimal") or None, self.cleaned_data.get("date_order") or None
        )


class TableUploadForm(ReadOptionsForm):
    file = TableField()

    field_order = ["file"]
