add_subdirectory(filters)
add_subdirectory(recurrences)
add_subdirectory(sorting)
add_subdirectory(sparse)
