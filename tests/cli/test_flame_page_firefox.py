"""Some tests of the flame page again, in Firefox. One browser serves them all, as it is slow to start."""
import test_flame_page_use as use
import test_lanes_page as lanes
from flame_pages import Page


def test_in_firefox(box, firefox):
    known = Page(box, firefox).draw_known()
    use.test_the_address_holds_the_view_and_back_undoes_each_step(known)
    for check in (use.test_the_theme_is_remembered, use.test_the_keys_are_about_the_function_in_the_status_line,
                  use.test_the_panel_has_callers_and_callees):
        known.open()
        check(known)
    use.test_search_scrolls_and_steps(Page(box, firefox))
    use.test_the_function_column_fits_at_half_width(box, Page(box, firefox))
    lanes.draw_and_select_a_stall(lanes.Lanes(box, firefox))
