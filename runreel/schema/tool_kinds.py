"""The kinds of tool: what hides each, how it is shown, and its well-known names."""

from enum import StrEnum
from typing import NamedTuple, Self

from runreel.schema.hide_flags import EVERY_FLAG, NO_FLAG, HiddenBy, HideFlag, any_of
from runreel.schema.labels import gettext_noop as _


class ToolTraits(NamedTuple):
    # Has no default, so that nothing new is shown to outsiders by accident.
    hidden_by: HiddenBy
    # A template in `templates/replay/panels/`.
    panel: str = "plain"
    # In lower case, with spaces between.
    names: str = ""
    # Whether it waits for another agent or for a person, and so is never slow.
    waits: bool = False
    # In the player's filter. If empty, the kind's name.
    label: str = ""


class ToolKind(StrEnum):
    """A row is the kind's stored name, of up to 16 characters, and its traits."""

    traits: ToolTraits

    def __new__(cls, name: str, traits: ToolTraits) -> Self:
        kind = str.__new__(cls, name)
        kind._value_, kind.traits = name, traits
        return kind

    # fmt: off
    BROWSER = "browser", ToolTraits(NO_FLAG, "browser", """
        webfetch web_fetch web_read fetch_url browse browse_interactive visit_page visit_webpage open_url
        browser_navigate browser_click browser_type browser_scroll browser_go_back browser_get_state
        browser_get_content browser_list_tabs browser_switch_tab browser_close_tab web_browser_go
        web_browser_click web_browser_type web_browser_type_submit web_browser_scroll web_browser_back
        web_browser_forward web_browser_refresh""", label=_("Browser"))
    TERMINAL = "terminal", ToolTraits(any_of(HideFlag.TERMINAL), "terminal", """
        bash bashoutput killshell killbash powershell shell sh cmd shell_command local_shell exec_command
        write_stdin execute_bash execute_command run_command run_shell_command run_terminal_cmd bash_command
        container.exec shell_exec execute_ipython_cell run_ipython bash_code_execution""",
        label=_("Terminal"))
    TEXT_EDITOR = "text_editor", ToolTraits(any_of(HideFlag.FILES), "editor", """
        read write edit multiedit notebookedit notebookread glob grep ls apply_patch str_replace_editor
        str_replace_based_edit_tool file_editor read_file write_file edit_file create_file delete_file list_dir
        list_directory list_files replace_in_file write_to_file""", label=_("Files"))
    SEARCH = "search", ToolTraits(NO_FLAG, "search", """
        websearch web_search web_search_preview google_search tavily_search brave_search
        duckduckgo_search""", label=_("Web search"))
    SEARCH_SCHOLAR = "search_scholar", ToolTraits(NO_FLAG, "search", label=_("Scholarly search"))
    SEARCH_IMAGE = "search_image", ToolTraits(
        any_of(HideFlag.IMAGES), "search", "image_search", label=_("Image search"))
    MEDIA_VIEWER = "media_viewer", ToolTraits(
        any_of(HideFlag.FILES, HideFlag.IMAGES), names="view_image", label=_("Media viewer"))
    WEBDEV = "webdev", ToolTraits(any_of(HideFlag.TERMINAL, HideFlag.FILES), label=_("Web development"))
    COMPUTER_USE = "computer_use", ToolTraits(
        any_of(HideFlag.TERMINAL, HideFlag.FILES), "browser", "computer", label=_("Computer use"))
    SCRIPT = "script", ToolTraits(any_of(HideFlag.TERMINAL, HideFlag.FILES), "script", label=_("Script"))
    MAP_REDUCE = "map_reduce", ToolTraits(NO_FLAG, "subagent", waits=True, label=_("Parallel subagents"))
    SLIDES = "slides", ToolTraits(any_of(HideFlag.FILES), label=_("Slides"))
    GMAIL = "gmail", ToolTraits(NO_FLAG, label=_("Gmail"))
    META_MARKETING = "meta_marketing", ToolTraits(NO_FLAG, label=_("Meta marketing"))
    TASK_SCHEDULED = "task_scheduled", ToolTraits(NO_FLAG, label=_("Scheduled task"))
    NEED_ACCEPT = "need_accept", ToolTraits(NO_FLAG, "approval", """
        askuserquestion exitplanmode request_user_input""", waits=True, label=_("Question or approval"))
    SUBAGENT = "subagent", ToolTraits(
        NO_FLAG, "subagent", "task agent spawn_agent invoke_agent delegate", waits=True, label=_("Subagent"))
    PLAN = "plan", ToolTraits(NO_FLAG, "plan", """
        todowrite todoread taskcreate taskupdate tasklist taskget update_plan task_tracker""",
        label=_("Plan"))
    OTHER = "other", ToolTraits(EVERY_FLAG, label=_("Other tools"))
    # fmt: on


TOOL_KINDS: dict[str, ToolKind] = {kind.value: kind for kind in ToolKind}
_OTHER = ToolKind.OTHER
_KIND_BY_NAME = {name: kind for kind in ToolKind for name in (kind.value, *kind.traits.names.split())}


def kind_of(tool: object) -> ToolKind:
    return _KIND_BY_NAME.get(tool.lower(), _OTHER) if isinstance(tool, str) else _OTHER
