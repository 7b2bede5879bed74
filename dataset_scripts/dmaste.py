"""python dataset_scripts/dmaste.py FOLDER, then datasets.load_dataset(FOLDER, "beauty")."""

from absa_extract.data.corpora.to_parquet import export_script

if __name__ == "__main__":
    export_script("dmaste")
