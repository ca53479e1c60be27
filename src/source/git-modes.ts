// Names the modes by which git tells the entries of a tree apart.

export const FILE_MODE = "100644";
export const FOLDER_MODE = "040000";
export const SYMLINK_MODE = "120000";
export const SUBMODULE_MODE = "160000";
