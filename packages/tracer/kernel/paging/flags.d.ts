declare const ASC_PAGED: i32;
