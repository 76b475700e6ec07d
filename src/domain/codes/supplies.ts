/** What can be wrong with a library, a part of the kit or one of the owner's files. */
export const SUPPLY_CODES = [
  "bad_package_name",
  "kit_table_missing",
  "libraries_damaged",
  "library_side",
  "owner_file",
  "owner_file_clash",
  "owner_file_kind",
  "owner_file_too_large",
  "owner_file_unreadable",
  "package_banned",
  "package_cannot_run",
  "package_not_found",
  "package_too_large",
  "registry_unavailable",
  "vendor_path_taken",
  "vendored_file",
] as const;
