POINTER = {"old": "const Shape*", "new": "ShapeHandle"}
ANNOTATION = {"kind": "type", "old": "Shape", "new": "ShapeHandle"}
SHAPES = "class Shape: ...\nclass ShapeHandle: ...\n"


def test_tokens_match_whatever_the_spacing(project):
    source = """
        class Shape;
        «const Shape*|ShapeHandle» a = new Shape(1);
        «const Shape *|ShapeHandle »b;
        «const  Shape  *|ShapeHandle» c;
        «Shape const*|ShapeHandle» d;
        «const infer::Shape*|infer::ShapeHandle» e;
        void f(«const Shape*|ShapeHandle»* out, «const Shape *|ShapeHandle »*in,
            std::map<«const Shape*|ShapeHandle», int> m);
        void g(const Shape& s, Shape* t, const ShapeProto* p, const MyShape* q);
        const char* text = "const Shape*";
        """
    project.expect({"a.cc": source}, POINTER)


def test_the_new_type_is_still_made_of_the_old(project):
    files = {
        "alias.h": "using ShapeHandle = const Shape*;\ntypedef const Shape* ShapeHandle;\n",
        "class.h": """
            class ShapeHandle { ShapeHandle(const Shape* s) {} const Shape* ptr_; };
            bool ShapeHandle::Is(const Shape* s) { return s; }
            «const Shape*|ShapeHandle» Make();
            """,
        "a.py": "class Shape: ...\nclass ShapeHandle:\n    shape: Shape\nx: «Shape|ShapeHandle»\n",
    }
    project.expect(files, [POINTER, ANNOTATION | {"id": "python", "include": ["*.py"]}])


def test_what_would_change_meaning_or_lose_a_comment_is_held(project):
    source = "const Shape *a, b;\nconst /* owned */ Shape* c;\n"
    project.expect({"a.cc": source}, POINTER, held=["const /* owned */ Shape*", "const Shape *"])


def test_annotations_change_and_constructors_stay(project):
    user = """
        from shapes import Shape«|, ShapeHandle»
        import shapes
        def f(a: «Shape|ShapeHandle», b: "list[«Shape|ShapeHandle»]") -> shapes.«Shape|ShapeHandle» | None:
            c: dict[str, «Shape|ShapeHandle»] = {"Shape": Shape()}
            return isinstance(a, Shape)
        """
    project.expect({"shapes.py": SHAPES, "user.py": user}, ANNOTATION)


def test_an_import_that_only_annotations_used_is_replaced(project):
    user = "from shapes import (\n    «Shape|ShapeHandle»,  # why\n)\nx: «Shape|ShapeHandle»\n"
    project.expect({"shapes.py": SHAPES, "user.py": user}, ANNOTATION)


def test_a_type_that_is_out_of_reach_is_held_and_a_librarys_is_left(project):
    files = {
        "early.py": "class Shape: ...\ndef f(a: Shape): ...\nclass ShapeHandle: ...\n",
        "missing.py": "class Shape: ...\nx: Shape\n",
        "theirs.py": "from somelib import Shape\nx: Shape\n",
    }
    plan = project.expect(files, ANNOTATION, held=["Shape"])
    assert [file.path for file in plan.files] == ["early.py", "missing.py"]
