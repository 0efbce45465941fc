import pytest

from mien_models.errors import DataError
from mien_models.tables import read_table

SAVED_AS = {
    "clean": 'subject,image,nose_x,nose_y\n"Ng, José",a/1.jpg,4.5,6\n007,b.jpg,,\n',
    "Windows": '\ufeffsubject,image,nose_x,nose_y\r\n"Ng, José",a\\1.jpg,4.5,6\r\n007,b.jpg,,\r\n',
    "old Mac": 'subject,image,nose_x,nose_y\r"Ng, José",a/1.jpg,4.5,6\r007,b.jpg,,',
    "semicolons": "sep=;\nsubject;image;nose_x;nose_y\nNg, José;a/1.jpg;4,5;6\n007;b.jpg;;\n",
    "tabs": "subject\timage\tnose_x\tnose_y\nNg, José\ta/1.jpg\t4.5\t6.0\n007\tb.jpg\n",
    "typed": 'Subject, Image, Nose X, Nose-Y\n "Ng, José", a/1.jpg , 4.5, 6\n\n007 , b.jpg\n',
    "quoted": '"Staff" list, "2026\n"subject",image,"nose\nx",nose_y\n"Ng, José",a/1.jpg,4.5,6\n'
    "007,b.jpg",
    "titled": 'Staff,,,,\n,,,,\n"subject",image,nose_x,nose_y,\n"Ng, José",a/1.jpg,4.5,6,\n'
    ",,,,\n007,b.jpg,,,\n,,,,\n",
}


def read(tmp_path, text, encoding="utf-8"):
    (file := tmp_path / "staff.csv").write_bytes(text.encode(encoding))
    return [
        (row.text("subject"), row.path("image"), row.point("nose_x", "nose_y"))
        for row in read_table(file, ["subject", "image"])
    ]


@pytest.mark.parametrize("way", SAVED_AS)
def test_every_way_of_saving_gives_the_same_rows(tmp_path, way):
    assert read(tmp_path, SAVED_AS[way]) == [
        ("Ng, José", tmp_path / "a/1.jpg", (4.5, 6)),
        ("007", tmp_path / "b.jpg", None),
    ]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("Ada,a.jpg,1,", "line 2: give both `nose_x` and `nose_y`"),
        ('"A\nda",a.jpg\n\n,b.jpg', "line 5: `subject` is blank"),
        ("Ada,a.jpg,left,2", "line 2: `nose_x` is 'left', which is not a number"),
        ("Ada,a.jpg,nan,2", "not a number"),
        ('Ada,a.jpg,"1,234",2', "may be thousands"),
        ("Ng, José,a.jpg,1,2", "line 2: more cells than columns"),
        ('Ada,a.jpg\n"Bo,b.jpg\nCy,c.jpg', "line 3: a quote is misplaced or not closed"),
    ],
)
def test_a_bad_row_is_named_by_its_line(tmp_path, rows, message):
    with pytest.raises(DataError, match=message):
        read(tmp_path, f"subject,image,nose_x,nose_y\n{rows}\n")


@pytest.mark.parametrize(
    ("text", "encoding", "message"),
    [
        ("", "utf-8", "It is empty"),
        ("name,photo\nAda,a.jpg", "utf-8", "Its headings are 'name', 'photo'"),
        ("subject,image,Image\nAda,a.jpg,b.jpg", "utf-8", "two columns called `image`"),
        ("subject,image\nJosé,a.jpg", "cp1252", "Save it as 'CSV UTF-8'"),
        ("subject,image\nAda,a.jpg", "utf-16", "Save it as 'CSV UTF-8'"),
    ],
)
def test_an_unusable_file_names_the_cause(tmp_path, text, encoding, message):
    with pytest.raises(DataError, match=message):
        read(tmp_path, text, encoding)
