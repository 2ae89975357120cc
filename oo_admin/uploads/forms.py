from typing import IO, Any

from django import forms

from oo_admin.errors import InvalidInput
from oo_admin.tables.options import DATE_ORDERS, DECIMAL_MARKS, MAX_MEGABYTES, MAX_SHEET_NAME, ReadOptions

_AS_SHOWN = {"": "As the file shows"}
FORMATS = "CSV, TSV, xlsx, JSON Lines or Parquet"
PACKING = f"gzipped or not. Up to {MAX_MEGABYTES} MB unpacked."


class TableFileForm(forms.Form):
    """Checks the size and the first rows. The rest is checked when the table is read."""

    file = forms.FileField(help_text=f"{FORMATS}, {PACKING}")
    sheet = forms.CharField(
        max_length=MAX_SHEET_NAME,
        required=False,
        help_text="Optional. The name of a workbook’s sheet. By default, the first with a table.",
    )

    def read_options(self) -> ReadOptions:
        return ReadOptions(sheet=self.cleaned_data.get("sheet") or None)

    def check_top(self, file: IO[bytes]) -> None:
        from oo_admin.tables.reader import preview_table

        preview_table(file, self.read_options())

    def clean(self) -> dict[str, Any]:
        if upload := self.cleaned_data.get("file"):
            try:
                self.check_top(upload.file)
            except InvalidInput as error:
                self.add_error("file", str(error))
            upload.seek(0)
        return self.cleaned_data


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
        chosen = self.cleaned_data
        return ReadOptions(
            chosen.get("decimal") or None, chosen.get("date_order") or None, chosen.get("sheet") or None
        )


class TableUploadForm(ReadOptionsForm, TableFileForm):
    """A file with all that can be said about how to read it."""
