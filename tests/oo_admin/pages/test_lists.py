import django_tables2
import pytest
from django.contrib.auth.models import Group

from oo_admin.pages.lists import ListPage
from tests.harness.pages import csv_rows

pytestmark = pytest.mark.django_db


class GroupTable(django_tables2.Table):
    name = django_tables2.Column()


class Groups(ListPage):
    queryset = Group.objects.order_by("pk")
    table_class = GroupTable
    per_page = 2
    title = "Groups"
    empty_title = "No groups yet"
    empty_text = "Add one."


@pytest.fixture
def get(rf, admin_user):
    Group.objects.all().delete()

    def get(**query):
        request = rf.get("/groups/", query)
        request.user = admin_user
        return Groups.as_view()(request).render()

    return get


@pytest.mark.parametrize(
    ("query", "names"),
    [
        ({"q": "FOX red"}, ["red fox"]),
        ({"sort": "name"}, ["blue fox", "red fox"]),
        ({"sort": "-name", "page": "2"}, ["blue fox"]),
        ({"page": "99"}, ["blue fox"]),
        ({"page": "x", "sort": "nothing", "per_page": "0"}, ["red fox", "red hen"]),
        ({"q": "\0"}, []),
    ],
)
def test_the_url_decides_the_rows(get, query, names):
    Group.objects.bulk_create(Group(name=name) for name in ["red fox", "red hen", "blue fox"])
    assert [row.record.name for row in get(**query).context_data["table"].paginated_rows] == names


def test_an_empty_list_differs_from_a_search_that_finds_nothing(get):
    assert "No groups yet" in get(q="hen").text
    Group.objects.create(name="<i>fox")
    assert "Nothing matches" in get(q="hen").text
    assert "&lt;i&gt;fox" in get().text


def test_the_csv_has_every_page_of_the_filtered_list_in_order(rf):
    Group.objects.bulk_create(Group(name=name) for name in ["b fox", "=fox", "hen", "c fox"])
    response = Groups.as_view()(rf.get("/", {"q": "fox", "page": "2", "format": "csv"}))
    assert [row["Name"] for row in csv_rows(response)] == ["b fox", "'=fox", "c fox"]
