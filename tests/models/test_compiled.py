from wordtide.models.compiled import compiled


def test_a_function_is_compiled_even_if_there_is_nowhere_to_cache_it(monkeypatch):
    def refuse(*_, **__):
        raise PermissionError

    def double(number):
        return 2 * number

    monkeypatch.setattr("tempfile.TemporaryFile", refuse)  # how numba tries each folder
    assert compiled(double)(21) == 42
