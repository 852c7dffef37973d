/* Values in metadata.json. An element is a JSON number where that holds it exactly, and
 * otherwise its bits in hexadecimal. The status works as in json.h. */
#ifndef KILN_FORMAT_VALUE_H
#define KILN_FORMAT_VALUE_H

#include "format/json.h"
#include "format/json_draft.h"

void value_encode(struct draft *draft, cJSON *object, const kiln_value_info *value);

/* `value->data` is to free, also after a failure. The name is borrowed from `object`. */
void value_decode(kiln_status *status, const cJSON *object, kiln_value_info *value);

#endif
