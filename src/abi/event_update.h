/* What a RECORD_EVENT_UPDATE tells of an event. It is the record's first word. */
#pragma once

enum event_update { UPDATE_UNIT, UPDATE_SCALE, UPDATE_NAME };
