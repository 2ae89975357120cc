from django import forms
from pytest_django.asserts import assertInHTML


class Sample(forms.Form):
    users = forms.IntegerField(help_text="<How many>")
    colours = forms.MultipleChoiceField(choices=[("r", "Red")], widget=forms.CheckboxSelectMultiple)


def test_a_bad_field_is_tied_to_its_message_and_the_rest_stay_filled_in():
    page = str(Sample({"users": "x", "colours": ["r"]}))
    assertInHTML(
        '<input type="number" name="users" value="x" id="id_users" class="form-control is-invalid" required'
        ' aria-invalid="true" aria-describedby="id_users_helptext id_users_error">',
        page,
    )
    assertInHTML('<div class="field-error" id="id_users_error"><div>Enter a whole number.</div></div>', page)
    assertInHTML(
        '<input type="checkbox" name="colours" value="r" id="id_colours_0" class="form-check-input" checked>',
        page,
    )
    assert "&lt;How many&gt;" in page
