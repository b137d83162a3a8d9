"""The kinds of tool that have a panel, and the well-known names of each."""

OTHER = "other"

_NAMES = {
    "browser": """webfetch web_fetch web_read fetch_url browse browse_interactive visit_page visit_webpage open_url
        browser_navigate browser_click browser_type browser_scroll browser_go_back browser_get_state
        browser_get_content browser_list_tabs browser_switch_tab browser_close_tab""",
    "terminal": """bash bashoutput killshell killbash powershell shell sh cmd shell_command local_shell exec_command
        write_stdin execute_bash execute_command run_command run_shell_command run_terminal_cmd bash_command
        container.exec shell_exec execute_ipython_cell run_ipython bash_code_execution""",
    "text_editor": """read write edit multiedit notebookedit notebookread glob grep ls apply_patch str_replace_editor
        str_replace_based_edit_tool file_editor read_file write_file edit_file create_file delete_file list_dir
        list_directory list_files replace_in_file write_to_file""",
    "search": "websearch web_search web_search_preview google_search tavily_search brave_search duckduckgo_search",
    "search_scholar": "",
    "search_image": "image_search",
    "media_viewer": "view_image",
    "webdev": "",
    "computer_use": "computer",
    "map_reduce": "",
    "slides": "",
    "gmail": "",
    "meta_marketing": "",
    "task_scheduled": "",
    "need_accept": "askuserquestion exitplanmode request_user_input",
    "subagent": "task agent spawn_agent delegate",
    "plan": "todowrite todoread taskcreate taskupdate tasklist taskget update_plan task_tracker",
}
KINDS = tuple(_NAMES)
_KIND_BY_NAME = {name: kind for kind, names in _NAMES.items() for name in (kind, *names.split())}


def kind_of(tool: object) -> str:
    return _KIND_BY_NAME.get(tool.lower(), OTHER) if isinstance(tool, str) else OTHER
