export type DocumentKind = "vision" | "spec" | "policy";
export type DocumentProblem =
  "empty" | "holds_secret" | "is_folder" | "missing" | "binary" | "pdf" | "rtf" | "word" | "too_large" | "unreadable";

/** Why a file that the user names cannot be read, such as `vision_missing`. */
export type DocumentCode = `${DocumentKind}_${DocumentProblem}`;
