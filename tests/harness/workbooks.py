"""Workbooks to upload."""

import io

import openpyxl


def workbook(**sheets):
    """The bytes of an xlsx file, from each sheet's rows."""
    book, content = openpyxl.Workbook(write_only=True, iso_dates=True), io.BytesIO()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(content)
    return content.getvalue()
