/* What is read from pyproject.toml, uv.lock, poetry.lock, environment.yml and pixi.toml. */
#include "projects.h"

static void pyproject_gives_its_gpu_group_and_sources(void **state)
{
    expect(*state, "",
           "== pyproject.toml\n"
           "[project]\n"
           "name = 'app'\n"
           "requires-python = '>=3.10'\n"
           "dependencies = ['a>=1', 'w; os_name == \"nt\"', 'b']\n"
           "[project.optional-dependencies]\n"
           "cpu = ['torch']\n"
           "gpu = ['torch==2.8.0', 'app[more]']\n"
           "more = ['c']\n"
           "docs = ['d']\n"
           "[tool.uv.sources]\n"
           "torch = [{index = 'c', extra = 'cpu'}, {index = 'g', extra = 'gpu'}]\n"
           "b = {git = 'https://a.test/b', tag = 'v1'}\n"
           "[[tool.uv.index]]\n"
           "name = 'g'\n"
           "url = 'https://a.test/cu128'\n"
           "explicit = true\n"
           "[[tool.uv.index]]\n"
           "name = 'c'\n"
           "url = 'https://a.test/cpu'\n"
           "explicit = true\n",
           "pyproject.toml a>=1:4 b@git+https://a.test/b@v1:4 torch==2.8.0(https://a.test/cu128):7 "
           "c:8 python=>=3.10");
    expect_error(*state, "pyproject.toml",
                 "== pyproject.toml\n"
                 "[project]\n"
                 "name = 'a'\n"
                 "dependencies = ['a' 'b']\n",
                 "pyproject.toml, line 3");
    expect_error(*state, "pyproject.toml",
                 "== pyproject.toml\n"
                 "[project]\n"
                 "dependencies = ['--target=/']\n",
                 "pyproject.toml, line 2");
}

static void poetrys_ranges_become_pips(void **state)
{
    expect(*state, "",
           "== pyproject.toml\n"
           "[tool.poetry.dependencies]\n"
           "python = '^3.9'\n"
           "a = '^0.2.3'\n"
           "b = '~1.2'\n"
           "torch = {version = '2.1.0', source = 'gpu'}\n"
           "c = [{version = '1', python = '<3.10'}, {version = '2.*', python = '>=3.10'}]\n"
           "d = {version = '*', optional = true}\n"
           "[[tool.poetry.source]]\n"
           "name = 'gpu'\n"
           "url = 'https://a.test/cu118'\n"
           "priority = 'explicit'\n",
           "pyproject.toml a>=0.2.3,<0.3:3 b>=1.2,<1.3:4 torch==2.1.0(https://a.test/cu118):5 "
           "c==2.*:6 python=>=3.9,<4");
}

static void locks_give_what_the_project_reaches(void **state)
{
    expect(
        *state, "uv.lock",
        "== uv.lock\n"
        "version = 1\n"
        "[[package]]\n"
        "name = 'app'\n"
        "source = {virtual = '.'}\n"
        "dependencies = [{name = 'a', extra = ['x']}, {name = 'w', marker = 'os_name == \"nt\"'}]\n"
        "optional-dependencies.cpu = [{name = 'torch', version = '2.8.0+cpu'}]\n"
        "optional-dependencies.gpu = [{name = 'torch', version = '2.8.0+cu128'}]\n"
        "[[package]]\n"
        "name = 'a'\n"
        "version = '1.0'\n"
        "optional-dependencies = {x = [{name = 'b'}], y = [{name = 'w'}]}\n"
        "[[package]]\n"
        "name = 'b'\n"
        "version = '2.0'\n"
        "[[package]]\n"
        "name = 'w'\n"
        "version = '3.0'\n"
        "[[package]]\n"
        "name = 'torch'\n"
        "version = '2.8.0+cpu'\n"
        "[[package]]\n"
        "name = 'torch'\n"
        "version = '2.8.0+cu128'\n"
        "source = {registry = 'https://a.test/cu128'}\n",
        "uv.lock a[x]==1.0:8 b==2.0:12 torch==2.8.0+cu128(https://a.test/cu128):21 closed");
    expect_error(*state, "uv.lock",
                 "== uv.lock\n"
                 "version = 2\n",
                 "only version 1");
    expect(*state, "",
           "== pyproject.toml\n"
           "[tool.poetry.dependencies]\n"
           "a = '*'\n"
           "== poetry.lock\n"
           "[[package]]\n"
           "name = 'a'\n"
           "version = '1.0'\n"
           "dependencies = {b = '>=2', w = {version = '*', markers = 'os_name == \"nt\"'}}\n"
           "[[package]]\n"
           "name = 'b'\n"
           "version = '2.0'\n"
           "[[package]]\n"
           "name = 'w'\n"
           "version = '3.0'\n",
           "poetry.lock a==1.0:1 b==2.0:5 closed");
}

static void condas_files_become_pips_packages(void **state)
{
    expect(*state, "",
           "== environment.yml\n"
           "dependencies:\n"
           "  - python=3.8.5\n"
           "  - pytorch::pytorch=1.11.0\n"
           "  - cudatoolkit=11.3\n"
           "  - numpy\n"
           "  - pip:\n"
           "      - numpy==1.19.2\n"
           "      - -r more.txt\n"
           "== more.txt\n"
           "a\n",
           "environment.yml torch==1.11.0:3 numpy==1.19.2:7 a:1 python===3.8.* cuda=11.3");
    expect_error(*state, "environment.yml",
                 "== environment.yml\n"
                 "dependencies:\n"
                 "  - a\n"
                 " - b\n",
                 "environment.yml, line 3");
    expect(*state, "",
           "== pixi.toml\n"
           "dependencies = {python = '3.11.*', a = '*'}\n"
           "target.win-64.dependencies.w = '*'\n"
           "[feature.gpu]\n"
           "system-requirements.cuda = '12.0'\n"
           "dependencies.pytorch-gpu = '>=2.4'\n"
           "pypi-dependencies.b = {version = '==1', extras = ['x']}\n"
           "[environments]\n"
           "cuda = ['gpu']\n",
           "pixi.toml a:1 torch>=2.4:5 b[x]==1:6 python===3.11.* cuda=12");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(pyproject_gives_its_gpu_group_and_sources),
        UNIT(poetrys_ranges_become_pips),
        UNIT(locks_give_what_the_project_reaches),
        UNIT(condas_files_become_pips_packages),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
